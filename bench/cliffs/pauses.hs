-- A cache of n entries (208 bytes each) serves 2n requests, one after another. Each request reads an entry and
-- makes garbage, and every second one replaces an entry. A request needs a few microseconds, so one that takes
-- longer than the mode (in microseconds) was paused. Run with -T.
{-# LANGUAGE BangPatterns #-}
import Control.Exception
import Control.Monad
import Data.Bits
import qualified Data.IntMap.Strict as IM
import Data.List (foldl')
import Foreign
import GHC.Clock
import GHC.Stats
import Probe
import System.Mem

data Entry = Entry !Int ![Int]

type Cache = IM.IntMap Entry

{-# NOINLINE entry #-}
entry :: Int -> Entry
entry v = let { !a = v + 1000; !b = v + 2000; !c = v + 3000 } in Entry v [a, b, c]

-- | The key that a request picks among n, scattered over the whole cache.
key :: Int -> Int -> Int
key n i = let h = i * 0x2545F4914F6CDD1D in ((h `xor` (h `shiftR` 29)) .&. maxBound) `rem` n

{-# NOINLINE render #-}
render :: Entry -> String
render (Entry v xs) = show (v : xs)

-- | Serve the requests, and put the nanoseconds of each slow one in the buffer, which is outside the heap.
-- Returns the cache, a checksum of the replies and the number of pauses.
serve :: Int -> Word64 -> Ptr Word64 -> Cache -> IO (Cache, Int, Int)
serve n threshold buffer start = getMonotonicTimeNSec >>= go 0 start 0 0
  where
    go :: Int -> Cache -> Int -> Int -> Word64 -> IO (Cache, Int, Int)
    go !i !cache !total !count !before
      | i == 2 * n = pure (cache, total, count)
      | otherwise = do
          let k = key n i
          total' <- evaluate (foldl' (\h c -> (h * 31 + fromEnum c) .&. 0xFFFFFF) total (render (cache IM.! k)))
          cache' <- evaluate (if even i then IM.insert k (entry i) cache else cache)
          now <- getMonotonicTimeNSec
          if now - before > threshold
            then pokeElemOff buffer count (now - before) >> go (i + 1) cache' total' (count + 1) now
            else go (i + 1) cache' total' count now

main :: IO ()
main = do
  (n, mode) <- sizeArg
  buffer <- mallocArray (2 * n)
  full <- evaluate (IM.fromDistinctAscList [(k, entry k) | k <- [0 .. n - 1]])
  performMajorGC
  before <- getRTSStats
  report "live_mb" (fromIntegral (gcdetails_live_bytes (gc before)) / 1048576)
  (cache, total, count) <- phase "steady" (serve n (read mode * 1000) buffer full)
  after <- getRTSStats
  report "collections" (fromIntegral (gcs after - gcs before))
  report "major_collections" (fromIntegral (major_gcs after - major_gcs before))
  report "checksum" (fromIntegral (total + IM.size cache))
  forM_ [0 .. count - 1] (peekElemOff buffer >=> report "pause_ms" . (/ 1e6) . fromIntegral)
