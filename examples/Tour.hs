-- A short tour of what a runtime does for a Haskell program: lazy evaluation, garbage collection,
-- threads, transactions, asynchronous exceptions and calls to and from C.
module Main (main) where

import Control.Concurrent
import Control.Concurrent.STM
import Control.Exception
import Control.Monad
import qualified Data.Map.Strict as Map
import Foreign
import Foreign.C
import System.Timeout

primes :: [Int]
primes = 2 : filter (\n -> all ((/= 0) . rem n) (takeWhile (\p -> p * p <= n) primes)) [3, 5 ..]

-- Builds a map that outlives many collections.
commonestGap :: Int -> Int
commonestGap n = snd (maximum [(length ps, gap) | (gap, ps) <- Map.toList byGap])
  where byGap = Map.fromListWith (++) (take n [(q - p, [p]) | (p, q) <- zip primes (tail primes)])

-- Passes a counter along a chain of threads, each of which adds one.
relay :: Int -> IO Int
relay threads = do
  first <- newEmptyMVar
  final <- foldM (\from _ -> addLink from) first [1 .. threads]
  putMVar first 0
  takeMVar final
  where
    addLink from = do
      to <- newEmptyMVar
      to <$ forkIO (takeMVar from >>= \n -> putMVar to $! n + 1)

-- Each teller moves coins to the next account, waiting whenever its own is empty.
bank :: Int -> IO Int
bank transfers = do
  accounts <- replicateM 10 (newTVarIO (100 :: Int))
  done <- newEmptyMVar
  forM_ (zip accounts (tail (cycle accounts))) $ \(from, to) -> forkIO $ do
    replicateM_ (transfers `div` 10) $ atomically $ do
      readTVar from >>= check . (> 0)
      modifyTVar' from (subtract 1)
      modifyTVar' to (+ 1)
    putMVar done ()
  replicateM_ 10 (takeMVar done)
  sum <$> mapM readTVarIO accounts

type Comparison = Ptr CInt -> Ptr CInt -> IO CInt

foreign import ccall "wrapper" wrap :: Comparison -> IO (FunPtr Comparison)
foreign import ccall "qsort" qsort :: Ptr CInt -> CSize -> CSize -> FunPtr Comparison -> IO ()

sortInC :: [CInt] -> IO [CInt]
sortInC xs =
  bracket (wrap (\a b -> (-) <$> peek a <*> peek b)) freeHaskellFunPtr $ \comparison ->
    withArrayLen xs $ \n array -> qsort array (fromIntegral n) 4 comparison >> peekArray n array

say :: Show a => String -> IO a -> IO ()
say what action = action >>= \result -> putStrLn (what ++ ": " ++ show result)

main :: IO ()
main = do
  say "The 50,000th prime" (pure (primes !! 49999))
  say "The commonest gap up to there" (pure (commonestGap 49999))
  say "A counter passed through 100,000 threads" (relay 100000)
  say "Of 1000 coins, left after 100,000 transactions" (bank 100000)
  say "The last prime, given 0.1 s to find it" (timeout 100000 (evaluate (last primes)))
  say "C's qsort, calling back into Haskell" (sortInC [3, 1, 4, 1, 5, 9, 2, 6])
