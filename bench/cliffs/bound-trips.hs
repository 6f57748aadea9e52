-- n MVar round trips between the (bound) main thread and a forkIO thread: conc-bound, with a size.
import Control.Concurrent
import Control.Monad
import Probe
main :: IO ()
main = do
  (n, _) <- sizeArg
  there <- newEmptyMVar
  back <- newEmptyMVar
  _ <- forkIO (replicateM_ n (takeMVar there >>= \v -> putMVar back $! v + 1))
  phase "trips" (foldM (\v i -> (putMVar there $! v + i) >> takeMVar back) 0 [1 .. n]) >>= print
