-- A service builds a large map, drops it, and then only ticks once a second. Within some seconds
-- a finalizer that became due must run, and much of the memory must go back to the system.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import qualified Data.IntMap.Strict as IntMap
import System.Exit

residentMegabytes :: IO Int
residentMegabytes = do
  status <- readFile "/proc/self/status"
  evaluate (head [read size `div` 1024 | "VmRSS:" : size : _ <- map words (lines status)])

main :: IO ()
main = do
  finalized <- newIORef False
  connection <- newIORef ()
  _ <- mkWeakIORef connection (writeIORef finalized True)
  size <- newIORef 4000000 >>= readIORef
  cache <- newIORef $! IntMap.fromDistinctAscList [(i, i) | i <- [1 .. size]]
  _ <- readIORef cache >>= evaluate . IntMap.size
  readIORef connection >>= writeIORef connection
  peak <- residentMegabytes
  writeIORef cache IntMap.empty
  let tick :: Int -> IO ()
      tick seconds = do
        threadDelay 1000000
        done <- readIORef finalized
        now <- residentMegabytes
        unless (done && now <= peak `div` 2) $
          if seconds < 20
            then tick (seconds + 1)
            else die ("finalizer ran: " ++ show done ++ "; resident " ++ show peak ++ " MB, then " ++ show now)
  tick 1
