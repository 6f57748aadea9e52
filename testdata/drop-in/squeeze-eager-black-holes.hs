-- The update frames of eager black holes are merged too, so this loop runs in a small stack.
import System.IO.Unsafe

count :: Int -> Bool
count 0 = True
count n = unsafePerformIO (return (count (n - 1)))

main :: IO ()
main = print (count 5000000)
