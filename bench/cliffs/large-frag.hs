-- Allocate n buffers of 1.1 MB, free every other one, then allocate n of 2.2 MB (megablock free list).
-- The buffers are never written, so this needs address space, not memory.
import Control.Monad
import Foreign
import Probe
import System.Mem
main :: IO ()
main = do
  (n, _) <- sizeArg
  let buffer size = (mallocForeignPtrBytes size :: IO (ForeignPtr ())) >>= newStablePtr
  ps <- phase "first" (replicateM n (buffer 1100000))
  phase "free" (sequence_ [freeStablePtr p | (i, p) <- zip [0 :: Int ..] ps, even i] >> performMajorGC)
  phase "second" (replicateM_ n (buffer 2200000))
