-- A fully static executable must link with GNU ld too, sleep, collect and tell the time.
import Control.Concurrent
import Control.Monad
import GHC.Clock
import System.Exit
import System.Mem

main :: IO ()
main = do
  before <- getMonotonicTime
  done <- newEmptyMVar
  _ <- forkOS (threadDelay 50000 >> performGC >> putMVar done ())
  takeMVar done
  after <- getMonotonicTime
  when (after - before < 0.05) exitFailure
