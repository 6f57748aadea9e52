-- A daemon closes every descriptor above 2 and goes on with threads and collections. With -threaded
-- that ends base's I/O manager; without, the daemon also reuses the numbers, sleeps and forks.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Foreign.C
import System.Exit
import System.IO
import System.Mem
import System.Posix
import System.Posix.Internals (c_open, o_APPEND, o_CREAT, o_WRONLY)

-- openFd's type depends on the version of unix.
open :: FilePath -> CInt -> IO Fd
open path flags = Fd <$> throwErrnoIfMinus1 "open" (withCString path (\name -> c_open name flags 0o600))

foreign import ccall unsafe "close" close :: CInt -> IO CInt
foreign import ccall safe "usleep" safeSleep :: CUInt -> IO CInt

work :: IO ()
work = do
  results <- forM [0 .. 3] $ \c -> do
    v <- newEmptyMVar
    _ <- forkOn c $ do
      sizes <- forM [1 .. 10] $ \i -> safeSleep 3000 >> evaluate (length (show [1 .. 1000 * i + c]))
      performMajorGC
      putMVar v (sum sizes)
    pure v
  mapM takeMVar results >>= print

child :: IO () -> IO ()
child act = forkProcess (act >> exitImmediately (ExitFailure 7)) >>= getProcessStatus True False >>= print

main :: IO ()
main = do
  hSetBuffering stdout LineBuffering
  child $ do
    mapM_ close [3 .. 4095]
    work
    unless rtsSupportsBoundThreads $ do
      files <- replicateM 8 (open "log" (o_WRONLY + o_CREAT + o_APPEND))
      threadDelay 1000
      _ <- forkProcess (mapM_ (`fdWrite` "x") files) >>= getProcessStatus True False
      written <- readFile "log"
      unless (written == "xxxxxxxx") (fail ("the log holds " ++ show written))
    performMajorGC
  work
