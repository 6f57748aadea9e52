-- Replaces scattered entries of a table of 50 MB. Beside that are many
-- old mutable arrays, weak pointers that die, and a thread that deadlocks. No major collection is asked for.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.Array
import Data.Array.IO
import Data.IORef
import System.Exit
import System.Mem

entry :: Int -> IO [Int]
entry i = let xs = [i + 1000 .. i + 1001 + i `mod` 5] in xs <$ evaluate (sum xs)

main :: IO ()
main = do
  let n = 50000
  rows <- listArray (0, n - 1) <$> replicateM n (newArray (0, 4) []) :: IO (Array Int (IOArray Int [Int]))
  let fill :: Int -> IO ()
      fill i = let k = i * 7919 `mod` (5 * n) in entry i >>= writeArray (rows ! (k `div` 5)) (k `mod` 5)
  mapM_ fill [0 .. 5 * n - 1]
  ended <- newIORef (0 :: Int)
  let end :: IO ()
      end = atomicModifyIORef' ended (\k -> (k + 1, ()))
  gate <- newEmptyMVar :: IO (MVar ())
  _ <- forkIO (takeMVar gate `catch` \BlockedIndefinitelyOnMVar -> end)
  keys <- replicateM 5000 (newIORef ())
  mapM_ (`mkWeakIORef` end) keys
  yield >> performMinorGC >> performMinorGC
  _ <- isEmptyMVar gate
  mapM_ (\key -> readIORef key >>= writeIORef key) keys
  mapM_ fill [5 * n .. 50 * n - 1]
  total <- foldM (\t row -> getElems row >>= \xs -> pure $! t + sum (map head xs)) 0 (elems rows)
  when (total /= sum [45 * n + 1000 .. 50 * n + 999]) (die "the table is wrong")
  readIORef ended >>= \k -> when (k /= 5001) (die (show k ++ " ended"))
