-- Every lane of a wide vector survives stack chunks, unknown calls and switches of thread.
{-# LANGUAGE CPP, MagicHash, UnboxedTuples #-}
import Control.Concurrent
import Control.Monad
import Foreign
import GHC.Exts
import GHC.IO

#if defined(__AVX512F__)
#define VECTOR DoubleX8#
#define INDEX indexDoubleX8OffAddr#
#define WRITE writeDoubleX8OffAddr#
#define PLUS plusDoubleX8#
#define LANES 8
#else
#define VECTOR DoubleX4#
#define INDEX indexDoubleX4OffAddr#
#define WRITE writeDoubleX4OffAddr#
#define PLUS plusDoubleX4#
#define LANES 4
#endif

data V = V VECTOR

{-# NOINLINE deep #-}
deep :: Addr# -> Int -> VECTOR
deep a 0 = INDEX a 0#
deep a n = PLUS (deep a (n - 1)) (INDEX a 0#)

{-# NOINLINE twice #-}
twice :: VECTOR -> V
twice v = V (PLUS v v)

{-# NOINLINE repeatedly #-}
repeatedly :: (VECTOR -> V) -> Addr# -> Int -> V -> V
repeatedly _ _ 0 done = done
repeatedly f a n (V done) = case f (INDEX a 0#) of V v -> repeatedly f a (n - 1) (V (PLUS done v))

-- Each lane is divided by what it began as, so all must agree.
factors :: (Addr# -> V) -> IO [Double]
factors f = withArray (map (+ 1) (take (2 * LANES) [0 ..])) $ \p@(Ptr a) -> do
  IO (\s -> case f a of V v -> (# WRITE a 1# v s, () #))
  (start, end) <- splitAt LANES <$> peekArray (2 * LANES) p
  pure (zipWith (/) end start)

main :: IO ()
main = do
  results <- forM [\a -> V (deep a 300000), \a -> repeatedly twice a 500000 (V (INDEX a 0#))] $ \f ->
    replicateM 3 (newEmptyMVar >>= \box -> box <$ forkIO (factors f >>= putMVar box))
  forM_ results $ \boxes -> mapM takeMVar boxes >>= \lanes -> print (minimum (concat lanes), maximum (concat lanes))
