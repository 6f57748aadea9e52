-- A service with n entries serves requests one after another. A request needs a few microseconds, so one that takes
-- longer than 50 was paused. The mode is the kind of service. Run with -T.
{-# LANGUAGE BangPatterns #-}
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.Array
import Data.Array.IO
import qualified Data.ByteString as B
import qualified Data.IntMap.Strict as IM
import Data.List (foldl')
import qualified Data.Map.Strict as M
import Foreign
import GHC.Clock
import GHC.Stats
import Probe
import System.Mem

data Entry = Entry !Int ![Int]

-- | The key that a request picks among n, scattered over all of them.
key :: Int -> Int -> Int
key n i = let h = i * 0x2545F4914F6CDD1D in ((h `xor` (h `shiftR` 29)) .&. maxBound) `rem` n

{-# NOINLINE entry #-}
entry :: Int -> Entry
entry v = let { !a = v + 1000; !b = v + 2000; !c = v + 3000 } in Entry v [a, b, c]

-- | An entry of one to so many numbers.
{-# NOINLINE history #-}
history :: Int -> Int -> IO Entry
history most v = let xs = [v + 1000 .. v + 1000 + v `mod` most] in evaluate (sum xs `seq` Entry v xs)

{-# NOINLINE render #-}
render :: Entry -> Int
render (Entry v xs) = foldl' (\h c -> (h * 31 + fromEnum c) .&. 0xFFFFFF) 0 (show (v : xs))

-- | Serves so many requests on a state that is already full. Each gives the next state and a reply.
{-# INLINE serve #-}
serve :: Int -> state -> (Int -> state -> IO (state, Int)) -> IO ()
serve requests full request = do
  buffer <- mallocArray requests :: IO (Ptr Word64) -- for the slow ones, outside the heap
  performMajorGC
  before <- getRTSStats
  report "live_mb" (fromIntegral (gcdetails_live_bytes (gc before)) / 1048576)
  let go !i !state !total !count !start
        | i == requests = pure (total, count)
        | otherwise = do
            (!next, !reply) <- request i state
            now <- getMonotonicTimeNSec
            when (now - start > 50000) (pokeElemOff buffer count (now - start))
            go (i + 1) next (total + reply) (count + fromEnum (now - start > 50000)) now
  (total, count) <- phase "steady" (getMonotonicTimeNSec >>= go 0 full 0 0)
  after <- getRTSStats
  report "major_collections" (fromIntegral (major_gcs after - major_gcs before))
  report "checksum" (fromIntegral total)
  forM_ [0 .. count - 1] (peekElemOff buffer >=> report "pause_ms" . (/ 1e6) . fromIntegral)

-- | A persistent map. Each request reads an entry, and every second one replaces it.
cache :: Int -> IO ()
cache n = do
  full <- evaluate (IM.fromDistinctAscList [(k, entry k) | k <- [0 .. n - 1]])
  serve (2 * n) full $ \i table -> do
    let k = key n i
    pure (if even i then IM.insert k (entry i) table else table, render (table IM.! k))

-- | One mutable array. Each request reads an entry and replaces another.
sessions :: Int -> IO ()
sessions n = do
  table <- newArray_ (0, n - 1) :: IO (IOArray Int Entry)
  forM_ [0 .. n - 1] $ \i -> history 10 i >>= writeArray table i
  serve (5 * n) () $ \i () -> do
    found <- readArray table (key n (2 * i))
    history 10 i >>= writeArray table (key n (2 * i + 1))
    pure ((), render found)

-- | The last n messages, of 1 KB each.
window :: Int -> IO ()
window n = do
  let publish :: Int -> M.Map Int B.ByteString -> M.Map Int B.ByteString
      publish i = M.insert i (B.replicate 1024 (fromIntegral i))
  full <- evaluate (foldl' (flip publish) M.empty [0 .. n - 1])
  serve (10 * n) full $ \i messages ->
    pure (publish (n + i) (M.deleteMin messages), fromIntegral (B.head (snd (M.findMin messages))))

-- | A thread, a stable pointer and a weak pointer for each entry. Each request has one thread replace its entry.
threads :: Int -> IO ()
threads n = runInUnboundThread $ do
  replies <- newEmptyMVar
  let answer :: MVar Int -> Entry -> IO ()
      answer inbox (Entry v xs) = do
        i <- takeMVar inbox
        putMVar replies $! render (Entry v (take 3 xs))
        history 40 i >>= answer inbox
  inboxes <- fmap (listArray (0, n - 1)) . forM [0 .. n - 1] $ \i -> do
    inbox <- newMVar i
    _ <- newStablePtr inbox
    _ <- mkWeakMVar inbox (pure ())
    _ <- forkIO (answer inbox (entry i))
    inbox <$ takeMVar replies
  serve (10 * n) () $ \i () -> putMVar (inboxes ! key n i) i >> (,) () <$> takeMVar replies

main :: IO ()
main = do
  (n, mode) <- sizeArg
  maybe (fail "no such service") ($ n) (lookup mode [("cache", cache), ("sessions", sessions), ("window", window), ("threads", threads)])
