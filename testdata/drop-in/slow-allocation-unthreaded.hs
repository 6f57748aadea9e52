-- A thread that works hard but allocates little must not starve one that ticks every millisecond,
-- without -threaded too.
-- Gaps are in CPU time, so load on the machine does not count.
import Control.Concurrent
import Control.Monad
import qualified Data.ByteString as Bytes
import Data.IORef
import System.CPUTime
import System.Exit

milliseconds :: IO Integer
milliseconds = (`div` 1000000000) <$> getCPUTime

{-# NOINLINE checksum #-}
checksum :: Bytes.ByteString -> Int -> Int
checksum bytes seed = Bytes.foldl' (\hash byte -> hash * 31 + fromIntegral byte) seed bytes

main :: IO ()
main = do
  let buffer = Bytes.replicate 1000000 7
  total <- newIORef 0
  worst <- newIORef 0
  previous <- milliseconds >>= newIORef
  let tick = do
        now <- milliseconds
        before <- readIORef previous
        writeIORef previous now
        modifyIORef' worst (max (now - before))
  _ <- forkIO (forever (threadDelay 1000 >> tick))
  threadDelay 10000
  replicateM_ 1500 (modifyIORef' total (checksum buffer))
  tick
  gap <- readIORef worst
  putStrLn ("longest gap between ticks: " ++ show gap ++ " ms of CPU time")
  when (gap > 500) exitFailure
