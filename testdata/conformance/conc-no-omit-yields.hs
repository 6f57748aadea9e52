{-# LANGUAGE BangPatterns #-}
-- With -fno-omit-yields a loop that allocates nothing can still be timed out, killed and
-- descheduled, and comes back with its registers intact.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.Bits
import Data.IORef
import System.Mem
import System.Timeout

{-# NOINLINE spin #-}
spin :: Int -> Double -> Float -> Int -> (Int, Double, Float)
spin !h !d !f 0 = (h, d, f)
spin h d f k = spin ((h `xor` k) * 31) (d + 0.5) (negate f) (k - 1)

{-# NOINLINE await #-}
await :: IORef Bool -> IO ()
await flag = readIORef flag >>= \set -> unless set (await flag)

main :: IO ()
main = do
  timeout 20000 (evaluate (spin 1 0 1 maxBound)) >>= print

  flag <- newIORef False
  _ <- forkIO (threadDelay 10000 >> performMajorGC >> writeIORef flag True)
  await flag >> putStrLn "a sleeper got in"

  -- No timer is involved here: only the end of a time slice lets the other thread run.
  flag2 <- newIORef False
  done <- newEmptyMVar
  _ <- forkOn 0 (await flag2 >> putMVar done ())
  _ <- forkOn 0 (writeIORef flag2 True)
  takeMVar done >> putStrLn "a runnable thread got in"

  n <- (* 100000000) . fromEnum <$> readIORef flag
  long <- newIORef (spin 1 0 1.5 n)
  let resume = timeout 2000 (readIORef long >>= evaluate) >>= maybe (performMinorGC >> resume) print
  resume
