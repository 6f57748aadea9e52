-- Two customers buy at once. This suite needs only the packages that come with GHC.
module Main (main) where

import BoxOffice
import Control.Concurrent
import Control.Monad
import Data.List
import GHC.Conc
import System.Exit

main :: IO ()
main = do
  office <- open hall
  sales <- forM ["alice", "bob"] $ \name -> do
    sale <- newEmptyMVar
    _ <- forkIO (myThreadId >>= (`labelThread` name) >> sell office >>= putMVar sale)
    pure sale
  seats <- mapM takeMVar sales
  when (sort seats /= [Just 101, Just 102]) $ die ("sold " ++ show seats)
