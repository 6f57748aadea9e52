-- Scenes for cost centres. Each is a way in which a stack is made, saved or restored.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import qualified Data.Map as Map
import GHC.Stack
import System.Environment
import System.Mem

fib :: Int -> Int
fib n = if n < 2 then n else fib (n - 1) + fib (n - 2)

isEven, isOdd :: Int -> Bool
isEven n = n == 0 || isOdd (n - 1)
isOdd n = n /= 0 && isEven (n - 1)

{-# NOINLINE adder #-}
adder :: Int -> Int -> Int -> Int
adder a = let base = fib a in \b -> let more = base + b in \c -> more * c

{-# NOINLINE labelled #-}
labelled :: (Int -> Int -> Int) -> Int -> Int -> Int
labelled f = {-# SCC "wrapped" #-} f

{-# NOINLINE triple #-}
triple :: Int -> Int -> Int -> Int
triple a b c = a + b + c

{-# NOINLINE partly #-}
partly :: (Int -> Int -> Int -> Int) -> Int -> Int -> Int
partly f = f 1

functions :: Int -> Int
functions n = sum [g k | f <- [adder n, labelled (adder 3), partly triple], j <- [1 .. 3], let g = f j, k <- [1 .. n]]

halves :: Int -> Int
halves n = let (small, large) = span (< n) [1 .. 2 * n] in length small + sum large

failing :: Int -> Int
failing n = if n > 2 then error "too large" else n + failing (n + 1)

constant :: Int
constant = failing 0

variables :: Int -> IO Int
variables n = do
  ref <- newIORef 0
  box <- newMVar ()
  forM_ [1 .. n] $ \k -> atomicModifyIORef' ref (\old -> (old + k, ())) >> takeMVar box >> putMVar box ()
  readIORef ref

data Kept = Kept !Int Kept | End

{-# NOINLINE hoard #-}
hoard :: Int -> Kept
hoard 0 = End
hoard n = let rest = hoard (n - 1) in rest `seq` Kept n rest

count :: Kept -> Int
count End = 0
count (Kept _ rest) = 1 + count rest

main :: IO ()
main = do
  scene <- getArgs
  case scene of
    ["stacks"] -> do
      _ <- evaluate (fib 20 + fromEnum (isEven 101) + functions 10 + halves 100)
      _ <- evaluate (Map.size (Map.fromList [(k, show k) | k <- [1 .. 1000 :: Int]]))
      _ <- variables 100
      void (evaluate (fib constant)) `catch` \(ErrorCall _) -> currentCallStack >>= mapM_ putStrLn
    ["heap"] -> do
      kept <- evaluate (hoard 10000)
      replicateM_ 3 performGC
      print (count kept)
    _ -> print (halves 300000) >> threadDelay 1000
