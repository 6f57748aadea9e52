-- Takes two locks in either order, so that some schedules deadlock.
import Control.Concurrent
import GHC.Profiling

{-# NOINLINE both #-}
both :: MVar Int -> MVar Int -> IO ()
both first second = do
  a <- takeMVar first
  b <- takeMVar second
  putMVar second a >> putMVar first b

main :: IO ()
main = do
  [one, two] <- mapM newMVar [1, 2]
  done <- newEmptyMVar
  requestHeapCensus
  _ <- forkIO (both one two >> putMVar done ())
  both two one >> takeMVar done
