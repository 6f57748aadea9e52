{-# LANGUAGE BangPatterns #-}
-- A program with planted troubles, one for each argument. It answers each line of its input.
module Main (main, hotSpot, spinForever, sessions, transfer, napInC) where

import Control.Concurrent
import Control.Monad
import Data.IORef
import qualified Data.Map.Strict as Map
import Foreign.C
import GHC.Conc
import System.Environment
import System.IO
import System.IO.Unsafe
import System.Posix.Process

foreign import ccall safe "sleep" sleep :: CUInt -> IO CUInt
foreign import ccall safe "usleep" usleep :: CUInt -> IO CInt
foreign import ccall unsafe "erf" erf :: Double -> IO Double

data Session = Session !Int !Int

{-# NOINLINE sessions #-}
sessions :: IORef (Map.Map Int Session)
sessions = unsafePerformIO (newIORef Map.empty)

{-# NOINLINE hotSpot #-}
hotSpot :: Int -> Int -> Int
hotSpot 0 !sum' = sum'
hotSpot n !sum' = hotSpot (n - 1) (sum' * 31 + n `rem` 7)

{-# NOINLINE spinForever #-}
spinForever :: Int -> Int
spinForever n = if n == 0 then 0 else spinForever (n * 6364136223846793005 + 2)

{-# NOINLINE transfer #-}
transfer :: MVar () -> IO ()
transfer lock = takeMVar lock >> hPutStrLn stderr "got the lock"

{-# NOINLINE napInC #-}
napInC :: IO ()
napInC = sleep 1000 >>= hPrint stderr

named :: String -> IO () -> IO ()
named label action = forkIO (myThreadId >>= (`labelThread` label) >> action) >> yield

plant :: MVar () -> String -> IO ()
plant lock trouble = case trouble of
  "stuck" -> named "auditor" (takeMVar lock >> threadDelay maxDelay) >> threadDelay 20000 >> named "transfer <b>" (transfer lock)
  "crowd" -> forM_ [1 .. 100000 :: Int] $ \n -> named ("worker " ++ show n) (readMVar lock)
  "foreign" -> named "napper" napInC
  "hot" -> named "cruncher" (forM_ [1 ..] $ \n -> when (hotSpot 1000000 n == 0) (print n) >> yield)
  "maths" -> named "maths" (forM_ [1 :: Int ..] $ \n -> replicateM_ 10000 (erf (1 / fromIntegral n)) >> yield)
  "naps" -> named "naps" (forever (when (hotSpot 20000 1 == 0) yield >> usleep 100 >>= \result -> when (result /= 0) (putStrLn "interrupted")))
  "spin" -> void (forkOn 1 (myThreadId >>= (`labelThread` "spinner") >> print (spinForever 1)))
  "leak" -> do
    start <- Map.size <$> readIORef sessions
    forM_ [start .. start + 199999] $ \n -> modifyIORef' sessions (Map.insert n (Session n n))
  "fork" -> forkProcess (getProcessID >>= print >> threadDelay maxDelay) >> threadDelay 100000
  _ -> pure ()
  where maxDelay = 1000000000

main :: IO ()
main = do
  hSetBuffering stdout LineBuffering
  myThreadId >>= (`labelThread` "main")
  lock <- newMVar ()
  getArgs >>= mapM_ (plant lock)
  putStrLn "ready"
  getContents >>= mapM_ (\line -> plant lock line >> putStrLn line) . lines
  void (tryTakeMVar lock)
  readIORef sessions >>= print . Map.size
