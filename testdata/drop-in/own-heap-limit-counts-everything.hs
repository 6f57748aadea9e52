-- Under -M64m, whatever fills the heap ends in HeapOverflow, and a program that stays within the limit goes on.
-- Either way at most 1.1 times the limit and 10 MB are resident.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.Array.IO
import qualified Data.ByteString as B
import Data.IORef
import System.Environment
import System.Exit

residentMegabytes :: IO Int
residentMegabytes = do
  status <- readFile "/proc/self/status"
  evaluate (head [read size `div` 1024 | "VmHWM:" : size : _ <- map words (lines status)])

overflows :: (Int -> IO a) -> IO ()
overflows make = do
  kept <- newIORef []
  result <- try (forM_ [0 ..] (make >=> \x -> modifyIORef' kept (x :)))
  held <- length <$> readIORef kept
  unless (result == Left HeapOverflow && held > 0) (die "no overflow")

bytes :: Int -> Int -> IO B.ByteString
bytes size i = evaluate (B.replicate size (fromIntegral i))

-- Every second small object dies, and large ones then need that memory.
changeSizes :: IO ()
changeSizes = do
  let n = 200000
  table <- newArray (0, n - 1) [] :: IO (IOArray Int [Int])
  forM_ [0 .. n - 1] $ \i -> let xs = [i + 1000 .. i + 1005] in evaluate (sum xs) >> writeArray table i xs
  forM_ [0, 2 .. n - 1] $ \i -> writeArray table i []
  large <- mapM (bytes 4000000) [1 .. 7]
  small <- foldM (\total i -> readArray table i >>= \xs -> pure $! total + length xs) 0 [0 .. n - 1]
  when (small + sum (map B.length large) /= 28600000) (die "wrong sum")

main :: IO ()
main = do
  [mode] <- getArgs
  case mode of
    "cells" -> overflows evaluate
    "pinned" -> overflows (bytes 100)
    "large" -> overflows (bytes 50000)
    "huge" -> overflows (bytes 40000000)
    "threads" -> overflows (\_ -> newEmptyMVar >>= \gate -> gate <$ (forkIO (takeMVar gate) >> yield))
    "churn" -> forM_ [1 .. 20] (bytes 40000000 >=> evaluate . B.last)
    _ -> changeSizes
  peak <- residentMegabytes
  putStrLn (mode ++ ": " ++ show peak ++ " MB")
  when (peak > 80) exitFailure
