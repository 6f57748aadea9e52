-- Children of bound, unbound and simultaneous forks use descriptors, timers and threads, collect
-- and fork again. Meanwhile the parent allocates and, with -threaded, sits in safe calls and takes
-- calls from C threads. The argument is the number of children.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import Foreign (FunPtr)
import Foreign.C
import System.Environment
import System.Exit
import System.Mem
import System.Posix
import System.Timeout

foreign import ccall safe "usleep" safeSleep :: CUInt -> IO CInt
foreign import ccall safe "call_from_new_thread" callFromNewThread :: FunPtr (IO ()) -> IO CInt
foreign import ccall "wrapper" wrap :: IO () -> IO (FunPtr (IO ()))

expect :: (Eq a, Show a) => String -> a -> a -> IO ()
expect what want got = unless (got == want) (fail (what ++ ": " ++ show got ++ ", want " ++ show want))

spawn :: (IO () -> IO ThreadId) -> IO a -> IO (IO a)
spawn fork act = do
  v <- newEmptyMVar
  _ <- fork (try act >>= putMVar v)
  pure (takeMVar v >>= either (\e -> throwIO (e :: SomeException)) pure)

allocate :: Int -> IO ()
allocate n = void (evaluate (length (show (reverse [n .. n + 500]))))

inChild :: IO () -> IO ()
inChild act = do
  pid <- forkProcess (act >> exitWith (ExitFailure 7))
  getProcessStatus True False pid >>= expect "child's status" (Just (Exited (ExitFailure 7)))

exercise :: IORef Int -> [Int] -> IO ()
exercise progress inherited = do
  before <- readIORef progress
  (r, w) <- createPipe
  reader <- spawn (forkOn 1) (threadWaitRead r >> fst <$> fdRead r 4)
  threadDelay 200
  _ <- fdWrite w "ping"
  reader >>= expect "pipe" "ping"
  timeout 200 (threadWaitRead r) >>= expect "timeout" Nothing
  mapM_ closeFd [r, w]
  mapM (\c -> spawn (forkOn c) (allocate c)) [0 .. 3] >>= sequence_
  performMajorGC
  expect "inherited heap" 2001000 (sum inherited)
  readIORef progress >>= expect "progress of the parent's threads" before

main :: IO ()
main = do
  [count] <- map read <$> getArgs
  inherited <- mapM evaluate [1 .. 2000]
  progress <- newIORef 0
  stop <- newIORef False
  let step = atomicModifyIORef' progress (\n -> (n + 1, n)) >>= allocate
      repeatedly act = readIORef stop >>= \s -> unless s (act >> yield >> repeatedly act)
      children n = replicateM_ n . inChild $ exercise progress inherited >> inChild (exercise progress inherited)
      share = count `div` 8
      forkBound = if rtsSupportsBoundThreads then forkOS else forkIO
  callback <- wrap step
  load <- mapM (spawn forkIO . repeatedly) $
    [step, step >> threadDelay 100]
      ++ concat [[void (safeSleep 500), callFromNewThread callback >>= expect "pthread_create" 0] | rtsSupportsBoundThreads]
  children (count - 6 * share)
  join (spawn forkIO (children share))
  join (spawn forkBound (children share))
  mapM (`spawn` children share) [forkIO, forkBound, forkOn 0, forkOn 1] >>= sequence_
  writeIORef stop True >> sequence_ load
  exercise progress inherited
  putStrLn "all children passed"
