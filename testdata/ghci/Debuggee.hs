module Debuggee where

qsort :: [Int] -> [Int]
qsort [] = []
qsort (pivot : rest) = qsort left ++ [pivot] ++ qsort right
  where
    (left, right) = (filter (<= pivot) rest, filter (> pivot) rest)

data Shape = Circle Double | Box {width :: !Int, height :: Int} deriving (Show)

area :: Shape -> Double
area (Circle r) = 3 * r * r
area (Box w h) = fromIntegral (w * h)

failing :: Int -> Int
failing n = if n > 2 then error "too large" else n + failing (n + 1)
