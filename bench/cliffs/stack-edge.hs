-- n short calls made at each of 2500 stack depths: a chunk boundary under a hot loop makes one depth slow.
import Control.Monad
import Data.List (sort)
import GHC.Clock
import Probe
{-# NOINLINE descend #-}
descend :: IO Double -> Int -> IO Double
descend bottom 0 = bottom
descend bottom d = descend bottom (d - 1) >>= \r -> pure $! if d < 0 then 0 else r
main :: IO ()
main = do
  (n, _) <- sizeArg
  let hot = do
        t0 <- getMonotonicTime
        forM_ [1 .. n] (\i -> descend (pure 0) (8 + i `rem` 2))
        subtract t0 <$> getMonotonicTime
  ts <- sort <$> forM [1 .. 2500] (\d -> minimum <$> replicateM 3 (descend hot d))
  report "median_ns" (ts !! 1250 * 1e9 / fromIntegral n)
  report "worst_ns" (last ts * 1e9 / fromIntegral n)
