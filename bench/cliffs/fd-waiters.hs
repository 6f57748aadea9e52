-- n threads blocked on idle pipes (2n descriptors) while two threads make 5000 round trips over pipes.
import Control.Concurrent
import Control.Monad
import Foreign
import Probe
import System.Posix.IO
main :: IO ()
main = (if rtsSupportsBoundThreads then runInUnboundThread else id) $ allocaBytes 1 $ \buf -> do
  (n, _) <- sizeArg
  (r1, w1) <- createPipe
  (r2, w2) <- createPipe
  replicateM_ n (createPipe >>= forkIO . threadWaitRead . fst)
  threadDelay 50000
  let get fd = threadWaitRead fd >> fdReadBuf fd buf 1
      put fd = fdWriteBuf fd buf 1
  _ <- forkIO (replicateM_ 5000 (get r1 >> put w2))
  phase "trips" (replicateM_ 5000 (put w1 >> get r2))
