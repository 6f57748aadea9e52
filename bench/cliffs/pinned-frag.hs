-- Allocate n pinned 48-byte ByteStrings and keep one in 50 (mode short: unpinned, for comparison).
import Control.Exception
import Control.Monad
import qualified Data.ByteString as B
import qualified Data.ByteString.Short as S
import Foreign.StablePtr
import Probe
import System.Mem
keepSome :: Int -> (Int -> a) -> IO ()
keepSome n make = do
  kept <- foldM (\acc i -> evaluate (make i) >>= \b -> pure $! if i `rem` 50 == 0 then b : acc else acc) [] [1 .. n]
  void (newStablePtr kept)
main :: IO ()
main = do
  (n, mode) <- sizeArg
  let bytes = B.replicate 48 . fromIntegral
  phase "alloc" (if mode == "short" then keepSome n (S.toShort . bytes) else keepSome n bytes)
  performMajorGC
  report "payload_mb" (fromIntegral (n `quot` 50 * 48) / 1048576)
  rssMB >>= report "rss_mb"
