-- Which arrays count as pinned, which patch releases of GHC disagree on.
{-# LANGUAGE CPP, MagicHash, UnboxedTuples #-}
import GHC.Compact
import GHC.Exts
import GHC.IO
import qualified GHC.PrimopWrappers as Primop

data Bytes = Bytes ByteArray#

make :: (Int# -> State# RealWorld -> (# State# RealWorld, MutableByteArray# RealWorld #)) -> Int -> IO Bytes
make new (I# n) = IO $ \s -> case new n s of (# t, a #) -> case unsafeFreezeByteArray# a t of (# u, b #) -> (# u, Bytes b #)

answers :: Bytes -> [Int]
answers (Bytes a) =
  [ I# (isByteArrayPinned# a)
#if __GLASGOW_HASKELL__ >= 912
  , I# (Primop.isByteArrayWeaklyPinned# a)
#endif
  ]

main :: IO ()
main = do
  mapM (make newByteArray#) [0, 1000, 8192, 3000000] >>= print . map answers
  mapM (make newPinnedByteArray#) [0, 1000, 8192, 3000000] >>= print . map answers
  make newByteArray# 100 >>= compact >>= print . answers . getCompact
