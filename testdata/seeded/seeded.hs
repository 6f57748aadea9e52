-- Scenes for the tests of seeded runs. The first argument names one.
module Main (main) where

import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import Data.Time.Clock (diffUTCTime, getCurrentTime, utctDayTime)
import Foreign.C
import GHC.Clock (getMonotonicTime)
import GHC.Conc
import GHC.IO.Handle.FD (fdToHandle)
import Foreign (Ptr, Word64, alloca, allocaArray, peek, peekElemOff)
import System.Environment (getArgs)
import System.Exit
import System.IO
import System.Timeout (timeout)

foreign import ccall unsafe "pipe" pipeEnds :: Ptr CInt -> IO CInt
foreign import ccall unsafe "loopback_ends" loopbackEnds :: Ptr CInt -> IO CInt
foreign import ccall unsafe "getrandom" getrandom :: Ptr Word64 -> CSize -> CUInt -> IO CLong
foreign import ccall safe "wait_for_gate" waitForGate :: IO ()
foreign import ccall unsafe "open_gate" openGate :: IO ()

main :: IO ()
main = getArgs >>= \args -> case args of
  ["order"] -> order
  ["fail"] -> order >> exitWith (ExitFailure 3)
  ["nothing"] -> pure ()
  ["delay"] -> timed (threadDelay hour)
  ["timeout"] -> timed (timeout hour (threadDelay (2 * hour)) >>= print)
  ["in-time"] -> timed (timeout (2 * hour) (threadDelay hour) >>= print)
  ["register"] -> timed (registerDelay hour >>= \v -> atomically (readTVar v >>= \b -> unless b retry))
  ["date"] -> threadDelay 1000 >> getCurrentTime >>= print
  ["chance"] -> alloca $ \p -> do
    getrandom p 8 0 >> peek p >>= print
    withBinaryFile "/dev/urandom" ReadMode (\h -> hGetBuf h p 8) >> peek p >>= print
    getCurrentTime >>= print . (`div` 1000) . truncate . (* 1e6) . utctDayTime
  ["late"] -> do
    start <- getMonotonicTime
    replicateM_ 10 (threadDelay 10000)
    getMonotonicTime >>= print . (> 0.112) . subtract start
  ["pipe"] -> talk pipeEnds
  ["socket"] -> talk loopbackEnds
  ["block"] -> together [waitForGate, threadDelay 200000 >> openGate] >> putStrLn "done"
  ["deadlock"] -> deadlock
  ["poll"] -> polls
  _ -> die "unknown scene"

hour :: Int
hour = 3600 * 1000000

together :: [IO ()] -> IO ()
together actions = do
  dones <- forM actions $ \action -> do
    done <- newEmptyMVar
    _ <- forkFinally action (putMVar done)
    pure done
  forM_ dones (takeMVar >=> either throwIO pure)

-- Prints the order in which four threads got a lock.
order :: IO ()
order = do
  trace <- newMVar ""
  together [replicateM_ 50 (modifyMVar_ trace (pure . (c :))) | c <- "abcd"]
  readMVar trace >>= putStrLn

-- Prints the whole seconds that the action took on each clock.
timed :: IO () -> IO ()
timed action = do
  (monotonic, wall) <- clocks
  action
  (monotonic', wall') <- clocks
  print (round (monotonic' - monotonic) :: Int, round (diffUTCTime wall' wall) :: Int)
  where clocks = (,) <$> getMonotonicTime <*> getCurrentTime

-- Three threads write to one end, with pauses that leave the reader waiting.
talk :: (Ptr CInt -> IO CInt) -> IO ()
talk open = allocaArray 2 $ \ends -> do
  throwErrnoIfMinus1_ "open" (open ends)
  from <- peekElemOff ends 0 >>= fdToHandle
  to <- peekElemOff ends 1 >>= fdToHandle
  let writer c = replicateM_ 20 (hPutChar to c >> hFlush to >> threadDelay 1000)
  together ((replicateM 60 (hGetChar from) >>= putStrLn) : map writer "abc")
  mapM_ hClose [to, from]

-- Two threads take two locks in opposite orders.
deadlock :: IO ()
deadlock = do
  [a, b] <- replicateM 2 (newMVar ())
  [hasA, hasB] <- replicateM 2 newEmptyMVar
  let philosopher name first second mine theirs = do
        myThreadId >>= (`labelThread` name)
        takeMVar first >> putMVar mine () >> readMVar theirs >> takeMVar second
  together [philosopher "left" a b hasA hasB, philosopher "right" b a hasB hasA]

-- Each loop spins until another thread, or the clock, lets it go.
polls :: IO ()
polls = do
  ref <- newIORef False
  together [spin (yield >> readIORef ref), writeIORef ref True]
  cas <- newIORef False
  together [spin (atomicModifyIORef' cas (\b -> (b, b))), atomicWriteIORef cas True]
  box <- newEmptyMVar
  together [spin ((== Just ()) <$> tryTakeMVar box), threadDelay 1000 >> putMVar box ()]
  var <- newTVarIO False
  together [spin (atomically (readTVar var)), atomically (writeTVar var True)]
  start <- getMonotonicTime
  spin ((> start + 0.001) <$> getMonotonicTime)
  putStrLn "done"
  where spin ready = ready >>= \yes -> unless yes (spin ready)
