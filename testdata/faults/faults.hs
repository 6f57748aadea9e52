-- Ends badly, in the way that its argument names.
import Control.Concurrent
import Control.Monad
import Data.IORef
import Foreign hiding (void)
import Foreign.C
import System.Environment
import System.Posix

foreign import ccall unsafe "write_null" writeNullUnsafe :: IO ()
foreign import ccall safe "write_null" writeNullSafe :: IO ()
foreign import ccall safe "write_null_in_thread" writeNullInThread :: IO ()
foreign import ccall unsafe "divide" divide :: CInt -> CInt -> IO CInt
foreign import ccall unsafe "recurse" recurse :: CLong -> IO CLong
foreign import ccall unsafe "abort" abort :: IO ()

-- Lets the process have only so much more private, writable memory than it has mapped now.
limitMemory :: Integer -> IO ()
limitMemory more = do
  status <- readFile "/proc/self/status"
  let limit = ResourceLimit (head [read n * 1024 + more | ["VmData:", n, _] <- map words (lines status)])
  setResourceLimit ResourceDataSize (ResourceLimits limit limit)

-- Keeps about 600 MB.
hoard :: IO ()
hoard = do
  kept <- newIORef []
  forM_ [1 .. 15000000 :: Int] (\n -> modifyIORef' kept (n :))
  readIORef kept >>= print . length

main :: IO ()
main = do
  setResourceLimit ResourceCoreFileSize (ResourceLimits (ResourceLimit 0) (ResourceLimit 0))
  [how] <- getArgs
  case how of
    "unsafe-call" -> writeNullUnsafe
    "safe-call" -> writeNullSafe
    "forked-thread" -> newEmptyMVar >>= \done -> forkIO (writeNullSafe >> putMVar done ()) >> takeMVar done
    "foreign-thread" -> writeNullInThread
    "poke" -> poke nullPtr (1 :: Int)
    "divide" -> divide 1 0 >>= print
    "c-stack" -> recurse 0 >>= print
    "abort" -> abort
    "heap-limit" -> hoard
    "huge-object" -> mallocForeignPtrBytes (2 ^ (50 :: Int)) >>= \p -> withForeignPtr p (`poke` 'x')
    "system-limit" -> limitMemory 50000000 >> hoard
    _ -> fail how
