-- allocaBytesAligned SIZE ALIGN, 1000 times, writing only inside the buffer.
import Control.Monad
import Foreign
import System.Environment
import System.Mem
main :: IO ()
main = do
  [n, k] <- map read <$> getArgs
  replicateM_ 1000 $ allocaBytesAligned n k $ \p -> fillBytes p 0x55 n >> performMinorGC
  putStrLn "ok"
