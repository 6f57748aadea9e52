-- Stack squeezing with several threads: four workers and a collector on one channel.
import Control.Concurrent
import Control.Monad
import Data.List (foldl')
{-# NOINLINE cut #-}
cut :: (a -> Bool) -> [a] -> ([a], [a])
cut _ [] = ([], [])
cut p l@(x:xs) | p x = ([], l)
               | otherwise = let (a, b) = cut p xs in (x : a, b)
fields :: [Int] -> [[Int]]
fields [] = []
fields xs = let (a, b) = cut (\x -> x `rem` 61 == 0) xs in a : fields (drop 1 b)
main :: IO ()
main = do
  ch <- newChan
  forM_ [0 .. 3] $ \w -> forkIO $ forM_ [1 .. 3000] $ \i ->
    writeChan ch $! foldl' (+) w (map sum (fields [i .. i + 300]))
  replicateM 12000 (readChan ch) >>= print . sum
