{-# LANGUAGE BangPatterns #-}
-- An asynchronous exception freezes the thunks under evaluation, with stacks of many chunks and
-- every kind of frame. Any thread can resume any of them, any number of times, and no work is redone.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import GHC.Conc
import System.IO.Unsafe
import System.Mem

-- One update frame over many frames that hold pointers and raw numbers.
{-# NOINLINE descend #-}
descend :: Int -> Int -> Double
descend bottom 0 = fromIntegral bottom
descend bottom n =
  let !d = fromIntegral n / 8
      !f = fromIntegral (n `rem` 4) :: Float
      !s = show n
  in descend bottom (n - 1) + d + realToFrac f + fromIntegral (length s)

{-# NOINLINE step #-}
step :: Int -> Int
step x = x + 1

-- Runs until the action blocks, and kills it there.
freeze :: a -> IO ()
freeze x = do
  t <- forkOn 0 (void (evaluate x))
  let wait = threadStatus t >>= \s -> unless (s == ThreadBlocked BlockedOnMVar) (yield >> wait)
  wait >> killThread t >> performMinorGC >> performMajorGC

trial :: Show r => String -> (Int -> IO ([a], IO r)) -> IO ()
trial name build = do
  gate <- newEmptyMVar
  runs <- newIORef (0 :: Int)
  bottom <- unsafeInterleaveIO (modifyIORef runs (+ 1) >> takeMVar gate)
  (thunks, result) <- build bottom
  mapM_ freeze thunks
  putMVar gate 7
  r <- try result
  n <- readIORef runs
  putStrLn (unwords [name ++ ":", either (\e -> show (e :: ArithException)) show r, show n])

main :: IO ()
main = do
  forM_ [1, 100, 30000] $ \depth ->
    trial ("frames " ++ show depth) $ \bottom -> let x = descend bottom depth in pure ([x, x, x], evaluate x)
  trial "updates" $ \bottom -> do
    let xs = take 20000 (iterate step bottom)
    _ <- evaluate (length xs)
    pure ([xs !! i | i <- [19999, 10, 15000, 19999]], mapM (evaluate . (xs !!)) [9000, 19999, 0])
  trial "both" $ \bottom -> do
    let xs = take 20 (iterate (\x -> truncate (descend x 1000)) bottom) :: [Int]
    _ <- evaluate (length xs)
    pure ([last xs, xs !! 5, last xs], evaluate (sum xs))
  trial "throws when resumed" $ \bottom -> do
    let x = descend (1 `div` (bottom - 7)) 30000
    pure ([x], (try (evaluate x) :: IO (Either ArithException Double)) >> evaluate x)
  trial "arguments waiting" $ \bottom -> do
    let f = if descend bottom 5000 > 0 then (+) else (-)
        x = f 1000 bottom
    pure ([x, x], evaluate x)
  trial "masked" $ \bottom -> do
    let x = unsafePerformIO (mask_ (evaluate (descend bottom 5000) >>= \v -> (,) v <$> getMaskingState))
    pure ([x], (,) <$> (fst <$> evaluate x) <*> getMaskingState)
  trial "in a transaction" $ \bottom -> do
    v <- newTVarIO 0
    let x = descend bottom 5000
        y = unsafePerformIO (atomically (writeTVar v 1 >> (writeTVar v $! x) `orElse` retry))
    pure ([y], (,) <$> readTVarIO v <*> evaluate x)
