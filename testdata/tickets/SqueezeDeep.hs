-- Stack squeezing, single-threaded and pure.  The stack spans several
-- chunks and alternates runs of adjacent update frames (selector thunks that resolve to
-- selector thunks) with runs of ordinary frames.  Whether a run is squeezed depends on
-- where the thread happens to be paused.
module Main (main) where
import Data.List (foldl')

{-# NOINLINE note #-}
note :: Int -> Int
note n = length (show (n * 7919))

{-# NOINLINE walk #-}
walk :: Int -> Int -> (Int, Int)
walk _ 0 = (0, 0)
walk w n
  | note n < 0 = (0, 0)
  | (n `quot` w) `rem` 3 == 0 = let (a, b) = walk w (n - 1) in (a + 1, b)
  | otherwise = let (a, b) = walk w (n - 1) in (a, b + 1)

main :: IO ()
main = do
  let ps = [ walk (50 + i `rem` 400) (3000 + 13 * i) | i <- [1 .. 400] ]
  print (foldl' (+) 0 (map fst ps))
  print (foldl' (+) 0 (map snd (take 10 ps)))
