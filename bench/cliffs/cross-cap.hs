-- n MVar round trips between two threads (mode: same or cross capability, or free: plain forkIO). Run with -N2.
import Control.Concurrent
import Control.Monad
import Probe
main :: IO ()
main = do
  (n, mode) <- sizeArg
  [there, back, done] <- replicateM 3 newEmptyMVar
  let fork k = case mode of { "same" -> forkOn 0; "cross" -> forkOn k; _ -> forkIO }
  phase "trips" $ do
    _ <- fork 0 (replicateM_ n (takeMVar there >>= putMVar back))
    _ <- fork 1 (replicateM_ n (putMVar there () >> takeMVar back) >> putMVar done ())
    takeMVar done
