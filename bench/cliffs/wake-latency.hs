-- How late a 1 ms threadDelay returns while n threads compute (and allocate).
import Control.Concurrent
import Control.Monad
import Data.List (sort)
import GHC.Clock
import Probe
main :: IO ()
main = runInUnboundThread $ do
  (n, _) <- sizeArg
  replicateM_ n (forkIO (forever (churn 1000)))
  ts <- replicateM 5 $ do
    t0 <- getMonotonicTime
    threadDelay 1000
    subtract t0 <$> getMonotonicTime
  report "median_ms" (sort ts !! 2 * 1000)
