-- The allocation counter belongs to one thread and counts every kind of allocation; a limit
-- throws when it runs out, respects masking, and leaves the handler some grace.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import Foreign hiding (void)
import Foreign.C
import System.Mem

foreign import ccall safe "labs" safeCall :: CLong -> IO CLong

-- Allocates at least 16 bytes a step, and at most a few times that.
{-# NOINLINE steps #-}
steps :: Int -> IO ()
steps n = newIORef 0 >>= \r -> forM_ [1000 .. 999 + n] (\i -> writeIORef r $! i)

{-# NOINLINE pinned #-}
pinned :: Int -> IO ()
pinned n = mallocForeignPtrBytes n >>= \p -> withForeignPtr p (`poke` (1 :: Word8))

counts :: String -> Int64 -> Int64 -> IO () -> IO ()
counts name least most act = do
  before <- getAllocationCounter
  act
  used <- subtract <$> getAllocationCounter <*> pure before
  putStrLn (name ++ ": " ++ if least <= used && used <= most then "ok" else show used)

inThread :: IO a -> IO (Either SomeException a)
inThread act = newEmptyMVar >>= \out -> forkFinally act (putMVar out) >> takeMVar out

limited :: String -> IO () -> IO ()
limited name act = do
  r <- inThread (setAllocationCounter 500000 >> enableAllocationLimit >> act)
  putStrLn (name ++ ": " ++ either show (const "finished") r)

main :: IO ()
main = do
  setAllocationCounter 123456789
  getAllocationCounter >>= \n -> print (123450000 < n && n <= 123456789)
  counts "nothing" 0 5000 (pure ())
  counts "small" 1600000 1700000 (steps 100000)
  counts "large" 5000000 5020000 (pinned 5000000)
  counts "pinned" 1000000 1300000 (replicateM_ 1000 (pinned 1000))
  counts "across collections" 160000 200000 (replicateM_ 10 (steps 1000 >> performMinorGC >> yield))
  counts "across safe calls" 1600000 1800000 (replicateM_ 1000 (steps 100 >> safeCall 1))
  counts "another thread's" 0 50000 (void (inThread (steps 100000)))

  limited "under" (steps 1000)
  limited "over" (forever (steps 1000))
  limited "large objects" (forever (pinned 100000 >> steps 10))
  limited "disabled" (disableAllocationLimit >> steps 200000)
  limited "not inherited" (inThread (steps 200000) >>= either throwIO pure)
  limited "masked" (mask_ (steps 200000 >> putStrLn "mask held") >> forever (steps 1000))
  limited "grace" $ forever (steps 1000) `catch` \AllocationLimitExceeded -> do
    interruptible (steps 500)
    putStrLn "handler ran"
    interruptible (forever (steps 1000))
