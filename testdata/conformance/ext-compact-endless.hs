-- Copying a cycle without sharing never ends, but a timeout can stop it.
import Data.IORef
import Data.Maybe
import GHC.Compact
import System.Timeout

main :: IO ()
main = do
  n <- newIORef (1000 :: Int) >>= readIORef
  ring <- getCompact <$> compactWithSharing (cycle [n, 1])
  timeout 1000 (compact ring) >>= print . isNothing
