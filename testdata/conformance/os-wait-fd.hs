-- waitRead# and waitWrite#, which only programs without -threaded use: shared and reused
-- descriptors, killed waiters, end of file, files that are always ready, and bad descriptors.
import Control.Concurrent
import Control.Exception
import Control.Monad
import qualified Data.ByteString as B
import Data.IORef
import Data.List (sort)
import Foreign.C
import GHC.IO.Exception
import System.IO
import System.Mem
import System.Posix
import System.Timeout
import System.Posix.Internals (c_open, o_CREAT, o_RDWR)

-- openFd's type depends on the version of unix.
open :: FilePath -> CInt -> IO Fd
open path flags = Fd <$> throwErrnoIfMinus1 "open" (withCString path (\name -> c_open name flags 0o600))

main :: IO ()
main = do
  out <- newEmptyMVar
  let waiter name wait = forkIO (wait >> putMVar out name) <* yield

  (r, w) <- createPipe
  [_, b, _] <- forM ["a", "b", "c"] (`waiter` threadWaitRead r)
  killThread b >> performMajorGC
  _ <- fdWrite w "x"
  replicateM 2 (takeMVar out) >>= print . sort
  threadWaitRead r >> putStrLn "still readable"
  _ <- fdRead r 1
  timeout 20000 (threadWaitRead r) >>= print

  _ <- waiter "end of file" (threadWaitRead r)
  closeFd w
  takeMVar out >>= putStrLn
  closeFd r

  (r2, w2) <- createPipe
  print (r2 == r)
  timeout 20000 (threadWaitRead r2) >>= print
  ready <- newIORef (0 :: Integer)
  _ <- forkIO (threadWaitRead r2 >> atomicWriteIORef ready (-1000000000000))
  yield >> void (fdWrite w2 "y")
  let spin = atomicModifyIORef' ready (\n -> (n + 1, n)) >>= \n -> when (n >= 0) spin
  spin >> putStrLn "woken beside a busy thread"

  -- One descriptor with a reader that must wait and a writer that need not.
  createNamedPipe "fifo" ownerModes
  both <- open "fifo" o_RDWR
  _ <- waiter "reader" (threadWaitRead both)
  threadWaitWrite both
  tryTakeMVar out >>= print
  _ <- fdWrite both "z"
  takeMVar out >>= putStrLn

  forM_ ["/dev/null", "regular"] $ \path -> do
    fd <- open path (o_RDWR + o_CREAT)
    threadWaitRead fd >> threadWaitWrite fd >> closeFd fd
    putStrLn (path ++ " is ready")

  dupTo r2 900 >>= closeFd
  try (threadWaitRead 900) >>= putStrLn . either (show . ioe_type) show

  (r3, w3) <- createPipe
  mapM_ (\fd -> setFdOption fd NonBlockingRead True) [r3, w3]
  hr <- fdToHandle r3
  hw <- fdToHandle w3
  _ <- forkIO (B.hPut hw (B.replicate 3000000 7) >> hClose hw)
  B.hGetContents hr >>= print . B.length
