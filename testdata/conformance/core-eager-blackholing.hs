-- Thunks that black-hole themselves on entry: they survive collection, block other threads,
-- resume after a kill, re-raise, and show up a loop.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import GHC.Conc
import System.IO.Unsafe
import System.Mem

-- A chain of thunks, each of which forces the next.
{-# NOINLINE chain #-}
chain :: Int -> Int -> [Int]
chain n seed = take n (iterate step seed)

{-# NOINLINE step #-}
step :: Int -> Int
step x = x + 1

till :: BlockReason -> ThreadId -> IO ()
till why t = threadStatus t >>= \s -> unless (s == ThreadBlocked why) (yield >> till why t)

trial :: String -> (ThreadId -> MVar Int -> IO ()) -> IO ()
trial name finish = do
  gate <- newEmptyMVar
  runs <- newIORef (0 :: Int)
  seed <- unsafeInterleaveIO (modifyIORef runs (+ 1) >> takeMVar gate >>= \d -> pure $! 100 `div` d)
  let thunks = chain 5000 seed
      force i = do
        out <- newEmptyMVar
        t <- forkOn 0 (try (evaluate (thunks !! i)) >>= putMVar out . either (\e -> show (e :: SomeException)) show)
        pure (t, out)
  _ <- evaluate (length thunks)
  performMajorGC
  owner <- force 4999
  till BlockedOnMVar (fst owner)
  others <- mapM force [1, 2500, 2500, 4999]
  mapM_ (till BlockedOnBlackHole . fst) others
  performMinorGC >> performMajorGC
  finish (fst owner) gate
  results <- mapM (takeMVar . snd) (owner : others)
  readIORef runs >>= \n -> print (name, results, n)

main :: IO ()
main = do
  let fibs = 0 : 1 : zipWith (+) fibs (tail fibs) :: [Integer]
  print (length (show (fibs !! 10000)))
  trial "value" (\_ gate -> putMVar gate 4)
  trial "exception" (\_ gate -> putMVar gate 0)
  trial "killed" (\owner gate -> killThread owner >> putMVar gate 5)
  knot <- newIORef 0
  unsafeInterleaveIO (readIORef knot >>= evaluate . step) >>= writeIORef knot
  try (readIORef knot >>= evaluate) >>= \r -> print (r :: Either NonTermination Int)
