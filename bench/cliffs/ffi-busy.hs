-- n trivial safe foreign calls, shared by a number of runnable threads (the mode, default 1).
import Control.Concurrent
import Control.Monad
import Foreign.C
import Probe
foreign import ccall safe "labs" safeAbs :: CLong -> IO CLong
main :: IO ()
main = runInUnboundThread $ do
  (n, mode) <- sizeArg
  let threads = if null mode then 1 else read mode
  done <- newEmptyMVar
  phase "calls" $ do
    replicateM_ threads (forkIO (replicateM_ (n `quot` threads) (safeAbs 1 >> yield) >> putMVar done ()))
    replicateM_ threads (takeMVar done)
