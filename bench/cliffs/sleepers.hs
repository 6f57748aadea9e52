-- n threads that each sleep for 0.5 s.
import Control.Concurrent
import Control.Monad
import Probe
main :: IO ()
main = do
  (n, _) <- sizeArg
  phase "sleep" $ do
    vs <- replicateM n (newEmptyMVar >>= \v -> v <$ forkIO (threadDelay 500000 >> putMVar v ()))
    mapM_ takeMVar vs
