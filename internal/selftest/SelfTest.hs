{-# LANGUAGE CPP, MagicHash, UnboxedTuples #-}
-- | Runs the check that its argument names, and prints "ok" or what differs.
module Main (main) where

import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import Data.Maybe
import Foreign hiding (void)
import Foreign.C
import GHC.Arr
import GHC.Conc
import GHC.Exts
import GHC.IO
import GHC.IOArray
import GHC.RTS.Flags hiding (gc)
import GHC.Stats
import System.Environment
import System.Exit
import System.Mem
import System.Mem.StableName
import System.Mem.Weak
import System.Posix.Process
import System.Timeout
#if defined(HAS_Provenance)
#include "ghcautoconf.h"
import GHC.InfoProv
import GHC.Stack.CloneStack
#endif

is :: (Eq a, Show a) => a -> a -> IO ()
is got want = when (got /= want) (die ("got " ++ show got ++ ", want " ++ show want))

inThreads :: [IO a] -> IO [a]
inThreads actions = mapM takeMVar =<< forM actions (\action -> newEmptyMVar >>= \box -> box <$ forkIO (action >>= putMVar box))

collector :: IO ()
collector = do
  ref <- newIORef []
  table <- newIOArray (0, 999 :: Int) ""
  stable <- newStablePtr "stable"
  name <- makeStableName ref
  kept <- mkWeakIORef ref (pure ())
  lost <- newIORef () >>= \key -> mkWeakIORef key (pure ())
  performMajorGC >> performMajorGC
  forM_ [0 .. 9999 :: Int] $ \i -> modifyIORef ref (i :) >> (writeIOArray table (i `mod` 1000) $! show i)
  performMajorGC
  mapM (readIOArray table) [0, 999] >>= (`is` ["9000", "9999"])
  deRefStablePtr stable >>= (`is` "stable")
  (== name) <$> makeStableName ref >>= (`is` True)
  ((,) <$> (isJust <$> deRefWeak kept) <*> (isJust <$> deRefWeak lost)) >>= (`is` (True, False))
  foldr (+) 0 <$> readIORef ref >>= (`is` 49995000)
  (decodeFloat (1.5 :: Double), 2 ^ (70 :: Int) :: Integer) `is` ((6755399441055744, -52), 1180591620717411303424)
  (listArray (0, 2 :: Int) "abc" ! 1) `is` 'b'

threads :: IO ()
threads = do
  count <- newTVarIO (0 :: Int)
  _ <- inThreads (replicate 4 (replicateM_ 1000 (atomically (readTVar count >>= (writeTVar count $!) . succ))))
  atomically ((readTVar count >>= \n -> if n < 0 then pure n else retry) `orElse` readTVar count) >>= (`is` 4000)
  gate <- newEmptyMVar
  timeout 1000 (takeMVar gate) >>= (`is` (Nothing :: Maybe ()))
  waiter <- forkIO (takeMVar gate)
  killThread waiter
  (`elem` [ThreadFinished, ThreadDied]) <$> threadStatus waiter >>= (`is` True)

exceptions :: IO ()
exceptions = do
  try (evaluate (1 `div` (0 :: Int))) >>= (`is` Left DivideByZero)
  (throwIO Overflow `catch` \e -> (,) (e :: ArithException) <$> getMaskingState) >>= (`is` (Overflow, MaskedInterruptible))
  uninterruptibleMask (\restore -> (,) <$> getMaskingState <*> restore getMaskingState) >>= (`is` (MaskedUninterruptible, Unmasked))

foreign import ccall safe "usleep" usleep :: CUInt -> IO CInt

-- Compiled code writes the counter itself around a safe call.
allocationCounter :: IO ()
allocationCounter = do
  me <- show <$> myThreadId
  _ <- evaluate (length me)
  setAllocationCounter 1000000
  replicateM_ 10 (usleep 0)
  left <- getAllocationCounter
  (left > 900000 && left <= 1000000) `is` True
  show <$> myThreadId >>= (`is` me)

type Narrow = Int8 -> Word8 -> Int16 -> Word16 -> Int32 -> Word32 -> Int8 -> Int64 -> Word16 -> IO ()

type Wide = Int -> Double -> Int -> Int -> Float -> Int -> Int -> Int -> Int -> Int -> IO ()

foreign import ccall "wrapper" wrapNarrow :: Narrow -> IO (FunPtr Narrow)

foreign import ccall "dynamic" callNarrow :: FunPtr Narrow -> Narrow

foreign import ccall "wrapper" wrapWide :: Wide -> IO (FunPtr Wide)

foreign import ccall "dynamic" callWide :: FunPtr Wide -> Wide

wrapperArguments :: IO ()
wrapperArguments = do
  seen <- newIORef ""
  narrow <- wrapNarrow (\a b c d e f g h i -> writeIORef seen (show (a, b, c, d, e, f, g, h, i)))
  callNarrow narrow 1 2 3 4 5 6 7 8 9
  readIORef seen >>= (`is` "(1,2,3,4,5,6,7,8,9)")
  wide <- wrapWide (\a b c d e f g h i j -> writeIORef seen (show (a, b, c, d, e, f, g, h, i, j)))
  callWide wide 1 2 3 4 5 6 7 8 9 10
  readIORef seen >>= (`is` "(1,2.0,3,4,5.0,6,7,8,9,10)")

-- There are more calls than Go has processors, and no sysmon to take one back.
blockingCalls :: IO ()
blockingCalls = inThreads (replicate 40 (usleep 20000 <* performMinorGC)) >>= (`is` 40) . length

forked :: IO ()
forked = do
  child <- forkProcess (blockingCalls >> threads >> exitWith (ExitFailure 7))
  getProcessStatus True False child >>= (`is` Just (Exited (ExitFailure 7)))

flagsAndStatistics :: IO ()
flagsAndStatistics = do
  flags <- getRTSFlags
  (maxStkSize (gcFlags flags), ctxtSwitchTime (concurrentFlags flags), nCapabilities (parFlags flags)) `is` (3145728, 30000000, 1)
  before <- major_gcs <$> getRTSStats
  performMajorGC
  after <- getRTSStats
  (major_gcs after > before, gcdetails_gen (gc after), gcdetails_live_bytes (gc after) > 0) `is` (True, 1, True)

checks :: [(String, IO ())]
checks =
  [ ("collector", collector), ("threads", threads), ("exceptions", exceptions), ("allocation counter", allocationCounter)
  , ("wrapper arguments", wrapperArguments), ("blocking calls", blockingCalls), ("fork", forked)
  , ("flags and statistics", flagsAndStatistics)
#if defined(HAS_Continuations)
  , ("continuations", continuations)
#endif
#if defined(HAS_Provenance)
  , ("source locations", sourceLocations)
#endif
  ]

#if defined(HAS_Continuations)
continuations :: IO ()
continuations = IO (\s -> case newPromptTag# s of (# t, tag #) -> prompt# tag (unIO ((+ 1) <$> IO (control0# tag twice))) t) >>= (`is` (5 :: Int))
  where
    twice k = unIO ((+) <$> IO (k (unIO (pure 1))) <*> IO (k (unIO (pure 2))))
#endif

#if defined(HAS_Provenance)
#if !defined(HAVE_LIBZSTD)
#define HAVE_LIBZSTD 0
#endif
sourceLocations :: IO ()
sourceLocations = when (HAVE_LIBZSTD == (0 :: Int)) $ do
  fmap (\p -> (ipMod p, ipSrcFile p)) <$> whereFrom inThreads >>= (`is` Just ("Main", "SelfTest.hs"))
  entries <- nest 3
  ("Main" `elem` map moduleName entries) `is` True
  where
    nest :: Int -> IO [StackEntry]
    nest 0 = cloneMyStack >>= decode
    nest n = IO (\s -> case unIO (nest (n - 1)) s of (# t, entries #) -> seq# entries t)
#endif

main :: IO ()
main = do
  [name] <- getArgs
  fromJust (lookup name checks)
  putStrLn "ok"
