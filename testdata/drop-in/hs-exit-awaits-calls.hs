-- hs_exit must wait for a foreign call that is under way, interrupt one that allows it, and close
-- the descriptors of base's managers. Stable pointers may still be freed afterwards.
{-# LANGUAGE InterruptibleFFI #-}
module Guest () where

import Control.Concurrent
import Control.Monad
import Foreign

foreign import ccall safe "slow_call" slowCall :: IO ()
foreign import ccall interruptible "endless_call" endlessCall :: IO ()
foreign export ccall start :: IO (StablePtr ())

start :: IO (StablePtr ())
start = do
  mapM_ forkIO [slowCall, endlessCall, forever (threadDelay 100)]
  newStablePtr ()
