-- One recursion n frames deep that allocates on the way down and up.
import Probe
{-# NOINLINE collect #-}
collect :: Int -> IO [Int]
collect 0 = pure []
collect n = let x = n * n in x `seq` fmap (x :) (collect (n - 1))
main :: IO ()
main = sizeArg >>= \(n, _) -> phase "recurse" (collect n >>= \xs -> pure $! length xs) >>= print
