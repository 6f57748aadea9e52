-- BUG: two IORefs are read one after the other, with nothing between that the runtime sees.
{-# LANGUAGE BangPatterns #-}
import Control.Concurrent
import Control.Monad
import Data.IORef
import Kit

{-# NOINLINE balanced #-}
balanced :: IORef Bool -> IORef Bool -> IO Bool
balanced a b = do
  !x <- readIORef a -- Without the bang, -O may swap the two loads, and the race is gone.
  y <- readIORef b
  pure $! not y || x

main :: IO ()
main = do
  fixed <- isFixed
  opened <- newIORef False
  used <- newIORef False
  lock <- newMVar ()
  let locked act = if fixed then withMVar lock (const act) else act
  together [ locked (balanced opened used) >>= check "used before it was opened"
           , locked (atomicWriteIORef opened True >> atomicWriteIORef used True) ]
