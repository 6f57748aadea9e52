-- n threads wait (retry) for their turn on one TVar. The wake-ups are quadratic by design.
import Control.Concurrent
import Control.Concurrent.STM
import Control.Monad
import Probe
main :: IO ()
main = runInUnboundThread $ do
  (n, _) <- sizeArg
  turn <- newTVarIO 0
  forM_ [1 .. n] $ \k -> forkIO (atomically (readTVar turn >>= check . (== (k * 7919) `rem` n + 1) >> modifyTVar' turn (+ 1)))
  yield
  phase "turns" (atomically (writeTVar turn 1) >> atomically (readTVar turn >>= check . (> n)))
