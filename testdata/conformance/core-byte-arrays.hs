{-# LANGUAGE MagicHash, UnboxedTuples #-}
-- Byte arrays keep their size, contents and neighbours when shrunk and resized, whether small or
-- large, pinned or not, young or old; and the atomic operations on them and on MutVar# work.
import Control.Monad
import GHC.Exts
import GHC.IO (IO (..))
import System.Mem

data B = B (MutableByteArray# RealWorld)
data V = V (MutVar# RealWorld String)

making :: (State# RealWorld -> (# State# RealWorld, MutableByteArray# RealWorld #)) -> IO B
making op = IO (\s -> case op s of (# t, a #) -> (# t, B a #))

int :: (State# RealWorld -> (# State# RealWorld, Int# #)) -> IO Int
int op = IO (\s -> case op s of (# t, n #) -> (# t, I# n #))

effect :: (State# RealWorld -> State# RealWorld) -> IO ()
effect f = IO (\s -> (# f s, () #))

kinds :: [(String, Int -> IO B)]
kinds =
  [ ("unpinned", \(I# n) -> making (newByteArray# n))
  , ("pinned", \(I# n) -> making (newPinnedByteArray# n))
  , ("aligned", \(I# n) -> making (newAlignedPinnedByteArray# n 64#)) ]

-- Each gives the new size for an old one, and makes the change.
changes :: [(String, Int -> Int, B -> Int -> IO B)]
changes =
  [ ("shrink by one", max 0 . subtract 1, shrink), ("shrink by a word", max 0 . subtract 8, shrink)
  , ("shrink to a third", (`quot` 3), shrink), ("shrink to nothing", const 0, shrink)
  , ("resize down", (`quot` 2), resize), ("resize to the same", id, resize)
  , ("resize by one", (+ 1), resize), ("resize up", (+ 5000) . (* 2), resize) ]
  where shrink b@(B a) (I# n) = b <$ effect (shrinkMutableByteArray# a n)
        resize (B a) (I# n) = making (resizeMutableByteArray# a n)

fill :: B -> Int -> IO ()
fill (B a) (I# n) = forM_ [0 .. I# n - 1] (\(I# i) -> effect (writeCharArray# a i (chr# (remInt# i 101#))))

holds :: B -> Int -> Int -> IO Bool
holds (B a) size kept = (&&) . (== size) <$> int (getSizeofMutableByteArray# a) <*> from 0
  where from i@(I# i#) | i >= kept = pure True
                       | otherwise = int (\s -> case readCharArray# a i# s of (# t, c #) -> (# t, ord# c #)) >>= \x -> if x == i `rem` 101 then from (i + 1) else pure False

main :: IO ()
main = do
  forM_ kinds $ \(kind, new) -> forM_ changes $ \(name, newSize, change) -> do
    failures <- forM [(n, old) | n <- [0, 1, 8, 17, 1000, 3300, 9000, 150000], old <- [False, True]] $ \(n, old) -> do
      [before, b, after] <- forM [24, n, 24] (\k -> new k >>= \x -> x <$ fill x k)
      when old (performMajorGC >> performMajorGC)
      changed <- change b (newSize n)
      oks <- forM [performMinorGC, performMajorGC] $ \collect -> collect >> and <$> sequence
        [holds changed (newSize n) (min n (newSize n)), holds before 24 24, holds after 24 24]
      pure [(n, old) | not (and oks)]
    putStrLn (unwords [kind, name ++ ":", if all null failures then "ok" else show (concat failures)])

  B a <- making (newByteArray# 32#)
  effect (setByteArray# a 0# 32# 0#)
  print =<< sequence
    [ int (casIntArray# a 3# 0# 12#), int (casIntArray# a 3# 0# 99#), int (fetchAddIntArray# a 3# 5#)
    , int (fetchXorIntArray# a 3# 3#), int (fetchNandIntArray# a 3# 6#), int (atomicReadIntArray# a 3#) ]

  V v <- IO (\s -> case newMutVar# "first" s of (# t, r #) -> (# t, V r #))
  performMajorGC >> performMajorGC
  first <- IO (readMutVar# v)
  forM_ [1000, 2000 :: Int] $ \k -> do
    failed <- int (\s -> case casMutVar# v first (show k) s of (# t, r, _ #) -> (# t, r #))
    performMinorGC
    IO (readMutVar# v) >>= \now -> print (failed, now)
