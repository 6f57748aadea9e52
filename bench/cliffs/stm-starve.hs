-- A transaction over n TVars races a short writer (run with -N2). Gives up after 3 s.
import Control.Concurrent
import Control.Concurrent.STM
import Control.Monad
import Data.IORef
import GHC.Conc (unsafeIOToSTM)
import Probe
import System.Timeout
main :: IO ()
main = do
  (n, _) <- sizeArg
  vars <- mapM newTVarIO [1 .. n]
  tries <- newIORef (0 :: Int)
  done <- newEmptyMVar
  _ <- forkOn 1 (forever (atomically (modifyTVar' (head vars) (+ 1))))
  threadDelay 20000
  _ <- forkOn 0 $ phase "txn" (timeout 3000000 (atomically (unsafeIOToSTM (modifyIORef' tries (+ 1)) >> mapM_ readTVar vars)))
         >>= putMVar done
  takeMVar done >>= report "committed" . maybe 0 (const 1)
  readIORef tries >>= report "attempts" . fromIntegral
