-- A little of everything that an eventlog or a heap profile records.
import Control.Concurrent
import Control.Concurrent.STM
import Control.Monad
import Debug.Trace
import GHC.Conc (labelThread)
import System.Mem

data Kept = Kept !Int Kept | End

build :: Int -> Kept -> Kept
build 0 kept = kept
build n kept = build (n - 1) $! Kept n kept

total :: Int -> Kept -> Int
total sum' End = sum'
total sum' (Kept n rest) = (total $! sum' + n) rest

main :: IO ()
main = do
  traceMarkerIO "started"
  kept <- pure $! build 50000 End
  done <- newTVarIO (0 :: Int)
  forM_ [1 .. 100 :: Int] $ \i -> forkOn i $ do
    myThreadId >>= (`labelThread` ("worker " ++ show i))
    threadDelay 100
    traceEventIO ("two\nlines " ++ show (total 0 (build (1000 + i) End)))
    atomically (modifyTVar' done (+ 1))
  atomically (readTVar done >>= check . (== 100))
  performMajorGC
  print (total 0 kept)
