{-# LANGUAGE MagicHash, UnboxedTuples #-}
-- Compact regions and the collector: lifetime, statistics, collections and exceptions during a copy.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.Array.Unboxed
import qualified Data.ByteString as B
import Data.IORef
import Data.Maybe
import Foreign (castPtr, copyBytes)
import GHC.Compact
import GHC.Compact.Serialized
import GHC.Exts
import GHC.IO (IO (..))
import GHC.Stats
import System.IO.Unsafe
import System.Mem
import System.Timeout

data Tree = Leaf | Node Tree Int Tree

data Wide = A | B | C | D | E | F | G Int | H Int | I !Wide deriving (Show)

data Bytes = Bytes ByteArray#

data Small = Small (SmallArray# String)

say :: Show a => String -> a -> IO ()
say label x = putStrLn (label ++ ": " ++ show x)

opaque :: a -> IO a
opaque x = newIORef x >>= readIORef
{-# NOINLINE opaque #-}

-- Evaluating it collects.
collecting :: Int -> a -> a
collecting i x = unsafePerformIO ((if i `rem` 5 == 0 then performMajorGC else performMinorGC) >> pure x)
{-# NOINLINE collecting #-}

same :: a -> a -> Bool
same a b = a `seq` b `seq` isTrue# (reallyUnsafePtrEquality# a b)

compactBytes :: IO (Int, Int)
compactBytes = do
  performMajorGC
  details <- gc <$> getRTSStats
  pure (fromIntegral (gcdetails_compact_bytes details), fromIntegral (gcdetails_live_bytes details))

lifetime :: Int -> IO ()
lifetime n = do
  c <- compact [n .. n + 50000]
  size <- fromIntegral <$> compactSize c
  rest <- newIORef $! drop 40000 (getCompact c)
  (held, live) <- compactBytes
  say "counted" (held == size, live >= held)
  say "kept" . length =<< readIORef rest
  writeIORef rest []
  say "freed" . fst =<< compactBytes
  forM_ [1 .. 2000] $ \i -> compactSized 500000 False [i, n]
  say "bounded" . (< 200000000) . max_mem_in_use_bytes =<< getRTSStats

sharing :: Int -> IO ()
sharing n = do
  let item = show n
      ring = [collecting i item | i <- [1 .. 30]] ++ ring
  copy <- getCompact <$> compactWithSharing ring
  say "shared across collections" (all (same (head copy)) (take 30 copy), same copy (drop 30 copy))
  let dag = foldr (\i t -> Node t (collecting i i) t) Leaf [1 .. 60]
  say "dag" . (< 100000) =<< compactSize =<< compactWithSharing dag

shapes :: Int -> IO ()
shapes n = do
  let depth t = case t of Leaf -> 0 :: Int; Node l _ _ -> 1 + depth l
  say "deep" . depth . getCompact =<< compact (foldr (\i t -> Node t i Leaf) Leaf [1 .. 100 * n])
  say "tags" . getCompact =<< compact [A, F, G n, H n, I (H n)]
  say "unboxed" . (! 99999) . getCompact =<< compact (listArray (0, 99999) [n ..] :: UArray Int Int)
  say "boxed" . (! 9999) . getCompact =<< compact (listArray (0, 9999) (map show [n ..]) :: Array Int String)
  small <- IO $ \s -> case newSmallArray# 3# (show n) s of
    (# s1, m #) -> case unsafeFreezeSmallArray# m s1 of (# s2, a #) -> (# s2, Small a #)
  Small a <- getCompact <$> compact small
  case indexSmallArray# a 2# of (# x #) -> say "small" x
  bytes <- IO $ \s -> case newByteArray# 8# s of
    (# s1, m #) -> case unsafeFreezeByteArray# m s1 of (# s2, b #) -> (# s2, Bytes b #)
  Bytes b <- getCompact <$> compact bytes
  say "bytes" (I# (sizeofByteArray# b) > 0)
  say "large and pinned" . either (\(CompactionFailed why) -> why) (const "accepted") =<< try (compact (B.replicate (100 * n) 0))
  one <- compact (show n)
  other <- compact (Just (getCompact one))
  inner <- evaluate (fromJust (getCompact other))
  say "copied between regions" =<< sequence [inCompact one inner, inCompact other inner]
  c <- compactSized 4096 False ()
  before <- compactSize c
  compactResize c 100000
  after <- compactSize c
  say "resized" (before < 10000, after - before >= 100000)

interrupted :: Int -> IO ()
interrupted n = do
  c <- compact ()
  failed <- try (compactAddWithSharing c [show n, error "unfinished", "more"])
  say "failed" (either (\(ErrorCall why) -> why) (const "no") failed)
  never <- newEmptyMVar :: IO (MVar String)
  say "timed out" . isNothing =<< timeout 1000 (compactAdd c (show n, unsafePerformIO (takeMVar never), show n))
  putMVar never ""
  say "added after" . getCompact =<< compactAdd c [show n, "whole"]
  whole <- compactSized 4096 False (listArray (0, 999) (map show [n ..]) :: Array Int String)
  withSerializedCompact whole $ \s -> do
    remaining <- newIORef (serializedCompactBlockList s)
    let fill p size = do
          performMajorGC
          (from, _) : rest <- readIORef remaining
          writeIORef remaining rest
          copyBytes p (castPtr from) (fromIntegral size)
    say "imported" . fmap ((! 999) . getCompact) =<< importCompact s fill

  gate <- newEmptyMVar
  let resumable = unsafePerformIO (getCompact <$> compactWithSharing ([1 .. n], unsafePerformIO (readMVar gate), show n))
  _ <- timeout 1000 (evaluate resumable)
  performMajorGC
  putMVar gate 'x'
  say "resumed" (case resumable of (xs, x, s) -> (sum xs, x, s))

concurrent :: Int -> IO ()
concurrent n = do
  let input = [(i, show i) | i <- [1 .. 5 * n]]
  results <- forM [1 .. 4 :: Int] $ \i -> do
    result <- newEmptyMVar
    _ <- forkIO ((if even i then compact else compactWithSharing) input >>= putMVar result . getCompact)
    pure result
  say "concurrent" . all (== input) =<< mapM takeMVar results

main :: IO ()
main = do
  n <- opaque 1000
  mapM_ ($ n) [lifetime, sharing, shapes, interrupted, concurrent]
