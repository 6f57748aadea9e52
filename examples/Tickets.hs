-- A test that passes, of code that has a race. spindle explore finds it.
module Main where

import Control.Concurrent
import Control.Monad
import GHC.Conc
import System.Exit

-- The bug: the check and the sale are two transactions.
{-# NOINLINE buy #-}
buy :: TVar Int -> IO Bool
buy seats = do
  free <- atomically (readTVar seats)
  when (free > 0) $ atomically (readTVar seats >>= \n -> writeTVar seats $! n - 1)
  pure $! free > 0

main :: IO ()
main = do
  myThreadId >>= (`labelThread` "main")
  seats <- newTVarIO 1
  answers <- forM ["alice", "bob"] $ \name -> do
    answer <- newEmptyMVar
    _ <- forkIO $ do
      myThreadId >>= (`labelThread` name)
      buy seats >>= putMVar answer
    pure answer
  sold <- length . filter id <$> mapM takeMVar answers
  when (sold /= 1) $ die ("FAIL: one seat was sold " ++ show sold ++ " times")
  putStrLn "ok: one seat was sold once"
