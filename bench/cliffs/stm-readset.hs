-- One transaction that reads n TVars.
import Control.Concurrent.STM
import Control.Monad
import Probe
main :: IO ()
main = do
  (n, _) <- sizeArg
  vars <- mapM newTVarIO [1 .. n]
  phase "txn" (atomically (foldM (\s v -> readTVar v >>= \x -> pure $! s + x) 0 vars)) >>= print
