-- Kill n threads, newest first, that block on one MVar, on one TVar or in threadDelay.
import Control.Concurrent
import Control.Concurrent.STM
import Control.Monad
import Foreign.StablePtr
import Probe
main :: IO ()
main = (if rtsSupportsBoundThreads then runInUnboundThread else id) $ do
  (n, mode) <- sizeArg
  mv <- newEmptyMVar
  tv <- newTVarIO False
  _ <- newStablePtr (mv, tv)
  let block = case mode of
        "stm" -> atomically (readTVar tv >>= check)
        "delay" -> threadDelay 600000000
        _ -> takeMVar mv
  ts <- foldM (\acc _ -> (: acc) <$> forkIO block) [] [1 .. n]
  yield >> threadDelay 20000
  phase "kill" (mapM_ killThread ts >> yield)
