-- A server holding n live list cells, idle for 3 s. The mode is a heartbeat period in ms (default: none).
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.List (isInfixOf)
import Foreign.StablePtr
import Probe
import System.Directory
import System.Mem
switches :: IO Int
switches = listDirectory "/proc/self/task" >>= fmap sum . mapM one
  where one t = readFile ("/proc/self/task/" ++ t ++ "/status") >>= \s ->
          evaluate (sum [read (last (words l)) | l <- lines s, "ctxt_switches" `isInfixOf` l])
main :: IO ()
main = do
  (n, mode) <- sizeArg
  let xs = [1 .. n]
  _ <- evaluate (sum xs) >> newStablePtr xs
  performMajorGC
  unless (null mode) (void (forkIO (forever (threadDelay (read mode * 1000)))))
  a <- switches
  phase "idle3s" (threadDelay 3000000)
  b <- switches
  report "wakeups_per_s" (fromIntegral (b - a) / 3)
