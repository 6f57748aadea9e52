-- n weak pointers where each value is the key of the next (mode: forward or backward), and one major GC.
{-# LANGUAGE MagicHash, UnboxedTuples #-}
import Control.Monad
import Data.IORef
import Foreign.StablePtr
import GHC.Exts
import GHC.IO (IO (..))
import GHC.IORef
import GHC.STRef
import Probe
import System.Mem

link :: IORef () -> IORef () -> IO ()
link (IORef (STRef k)) v = IO (\s -> case mkWeakNoFinalizer# k v s of (# t, _ #) -> (# t, () #))

main :: IO ()
main = do
  (n, mode) <- sizeArg
  keys <- replicateM n (newIORef ())
  _ <- newStablePtr $! head keys
  mapM_ (uncurry link) ((if mode == "backward" then reverse else id) (zip keys (tail keys)))
  phase "gc" performMajorGC
