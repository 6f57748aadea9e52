-- A safe call's vector result survives a switch of thread just after the call.
{-# LANGUAGE MagicHash, UnboxedTuples, UnliftedFFITypes #-}
import Control.Concurrent
import Control.Monad
import GHC.Exts

foreign import ccall safe "pair" pair :: Double# -> DoubleX2#

wrong :: Int -> Bool
wrong (I# i) = case unpackDoubleX2# (pair (int2Double# i)) of (# a, b #) -> D# b /= D# a + 1 || D# a /= D# (int2Double# i)

main :: IO ()
main = do
  boxes <- forM [1 .. 3] $ \k -> newEmptyMVar >>= \box -> box <$ forkIO (putMVar box $! length (filter wrong [k .. 100000]))
  mapM takeMVar boxes >>= print
