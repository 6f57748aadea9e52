-- Sells a seat to each customer on the command line.
module Main (main) where

import BoxOffice
import Control.Monad
import System.Environment
import System.Exit

main :: IO ()
main = do
  office <- open hall
  customers <- getArgs
  forM_ customers $ \name -> do
    seat <- sell office >>= maybe (die ("no seat is left for " ++ name)) pure
    putStrLn (name ++ ": ticket " ++ show (ticketNumber seat))
