-- A thread that is merely ready must get a turn beside one that allocates little, and -s must say so.
import Control.Concurrent
import Control.Monad
import qualified Data.ByteString as Bytes
import Data.IORef
import System.Exit

{-# NOINLINE checksum #-}
checksum :: Bytes.ByteString -> Int -> Int
checksum bytes seed = Bytes.foldl' (\hash byte -> hash * 31 + fromIntegral byte) seed bytes

main :: IO ()
main = do
  let buffer = Bytes.replicate 4000000 7
  total <- newIORef 0
  turns <- newIORef (0 :: Int)
  _ <- forkIO (forever (modifyIORef' turns (+ 1) >> yield))
  -- All these rounds together allocate less than one slice.
  let work :: Int -> IO ()
      work 0 = die "the other thread was starved"
      work rounds = do
        modifyIORef' total (checksum buffer)
        taken <- readIORef turns
        when (taken < 3) (work (rounds - 1))
  yield
  work 1000
